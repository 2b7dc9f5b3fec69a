{{/* The helpers that the rewritten templates of a probe call. probe.rs adds `unsops.report`, which fails. */}}

{{/* Reports the markers anywhere in a value. `.Files.AsSecrets` has put them in base64. */}}
{{ define "unsops.read" }}
  {{- $text := printf "%s" . }}
  {{- if or (contains "unsops-file-" $text) (contains (b64enc "unsops-file-") $text) }}
    {{- $found := regexFindAll (printf "unsops-file-[0-9]+;|%s[[:alnum:]+/=]+" (b64enc "unsops-file-")) $text -1 }}
    {{- if and (contains "Files:map[" $text) (contains "Release:map[" $text) }}
      {{- $found = append $found (print "unsops-" "context-;") }}
    {{- end }}
    {{- include "unsops.report" (join " " $found) }}
  {{- end -}}
{{ end }}

{{/* Reports a value that is a file's content itself, and leaves alone one that only holds files. */}}
{{ define "unsops.test" }}
  {{- if or (typeIs "[]uint8" .) (typeIs "string" .) }}{{ include "unsops.read" . }}{{ end -}}
{{ end }}

{{/* Runs the rewritten form of a text that could reach a file, or reports the text if unsops has not seen it yet. */}}
{{ define "unsops.tpl" }}
  {{- $text := first . }}
  {{- if contains "{{" $text }}
    {{- $values_hold_files := contains "unsops-file-" (printf "%s" (index (last .) "Values")) }}
    {{- if or $values_hold_files (contains "{{" (regexReplaceAll `@SIMPLE_ACTION@` $text "x")) }}
      {{- $rewritten := get (dict @TEXTS@) (sha256sum $text) }}
      {{- if not $rewritten }}{{ include "unsops.report" (printf "unsops-text-%s;" (b64enc $text)) }}{{ end }}
      {{- $text = b64dec $rewritten }}
    {{- end }}
  {{- end }}
  {{- tpl $text (last .) -}}
{{ end }}
