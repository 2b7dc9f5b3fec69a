//! Defines the flags that every command takes. Each has a variable too, since a function can be given no flag.

use std::ffi::OsStr;

use clap::builder::{BoolValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Args, Command, Error, FromArgMatches};

use crate::base::environment::Environment;
use crate::sops::Mac;

/// A setting, or the message for its variable if that is wrong. Only a command that needs the setting reports it.
type Deferred<T> = Result<T, String>;

#[derive(Debug, Args)]
#[command(next_help_heading = "Decryption options", next_display_order = 100)]
pub struct GlobalFlags {
    /// How strictly to verify each file's MAC, the checksum that reveals an edit made without sops; outranks a config's `mac` [env: UNSOPS_MAC]
    #[arg(long, global = true, env = "UNSOPS_MAC", hide_env = true, value_parser = mac_parser())]
    mac: Option<Deferred<Option<Mac>>>,
    /// Read no key, and put a placeholder for each encrypted value [env: UNSOPS_REDACT=1]
    #[arg(long, global = true, env = "UNSOPS_REDACT", hide_env = true)]
    #[arg(action = ArgAction::SetTrue, value_parser = switch_parser())]
    redact: Deferred<bool>,
    /// List each file, the key that opened it, and whether its MAC was verified [env: UNSOPS_VERBOSE=1]
    #[arg(long, short, global = true, env = "UNSOPS_VERBOSE", hide_env = true)]
    #[arg(action = ArgAction::SetTrue, value_parser = switch_parser())]
    verbose: Deferred<bool>,
}

pub struct Settings {
    pub mac: Option<Mac>,
    pub redact: bool,
    pub verbose: bool,
}

impl GlobalFlags {
    /// The flags of a function, a plugin or a link named `helm`, which only variables can set.
    pub fn from_variables() -> Result<Self, Error> {
        Self::from_arg_matches(&Self::augment_args(Command::new("unsops")).try_get_matches_from(["unsops"])?)
    }

    pub fn settings(&self, environment: &Environment) -> Result<Settings, Error> {
        let wrong = |message: String| Error::raw(ErrorKind::InvalidValue, message + "\n");
        if environment.timeout().is_none() {
            return Err(wrong(
                "UNSOPS_TIMEOUT must be a number of seconds above 0 and up to 86400, as in `30`".to_owned(),
            ));
        }
        Ok(Settings {
            mac: self.mac.clone().unwrap_or(Ok(None)).map_err(wrong)?,
            redact: self.redact.clone().map_err(wrong)?,
            verbose: self.verbose.clone().map_err(wrong)?,
        })
    }
}

fn mac_parser() -> impl TypedValueParser<Value = Deferred<Option<Mac>>> {
    fn named(name: &str) -> Option<Mac> {
        [Mac::Require, Mac::Check, Mac::Ignore].into_iter().find(|mac| mac.name().eq_ignore_ascii_case(name))
    }
    let names = PossibleValuesParser::new([
        PossibleValue::new("require").help("Every value must come from a file whose MAC was verified"),
        PossibleValue::new("check")
            .help("Every file at hand must verify; a value whose file is not at hand gets a warning"),
        PossibleValue::new("ignore").help("No MAC is verified, as with `sops --ignore-mac`"),
    ]);
    let variable = |text: &str| if text.is_empty() { Some(None) } else { named(text).map(Some) };
    FlagOrVariable { flag: names.map(|name| named(&name)), variable, expected: "require, check or ignore" }
}

fn switch_parser() -> impl TypedValueParser<Value = Deferred<bool>> {
    let variable = |text: &str| match text {
        "1" | "true" => Some(true),
        "" | "0" | "false" => Some(false),
        _ => None,
    };
    FlagOrVariable { flag: BoolValueParser::new(), variable, expected: "1 or 0" }
}

/// Parses a flag strictly and at once, and its variable by rules of its own.
#[derive(Clone)]
struct FlagOrVariable<P: TypedValueParser> {
    flag: P,
    variable: fn(&str) -> Option<P::Value>,
    expected: &'static str,
}

impl<P: TypedValueParser> TypedValueParser for FlagOrVariable<P> {
    type Value = Deferred<P::Value>;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<Self::Value, Error> {
        self.flag.parse_ref(command, arg, value).map(Ok)
    }

    fn parse_ref_(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
        source: ValueSource,
    ) -> Result<Self::Value, Error> {
        let (ValueSource::EnvVariable, Some(name)) = (source, arg.and_then(Arg::get_env)) else {
            return self.parse_ref(command, arg, value);
        };
        Ok(value
            .to_str()
            .and_then(self.variable)
            .ok_or_else(|| format!("{} must be {}", name.display(), self.expected)))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.flag.possible_values()
    }
}
