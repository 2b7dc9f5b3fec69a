{{/* The helpers that the rewritten templates of a probe call. probe.rs adds `unsops.report`, which fails. */}}

{{/* Reports the markers anywhere in a value. */}}
{{ define "unsops.read" }}
  {{- with regexFindAll "unsops-file-[0-9]+;" (printf "%s" .) -1 }}{{ include "unsops.report" (join "" .) }}{{ end -}}
{{ end }}

{{ define "unsops.all" }}{{ include "unsops.report" (print "unsops-" "all-;") }}{{ end }}

{{/* Each of these gets `.Files` and an argument, tries the method, and passes the argument on. */}}
{{ define "unsops.Get" }}{{ include "unsops.read" ((first .).Get (last .)) }}{{ last . }}{{ end }}
{{ define "unsops.GetBytes" }}{{ include "unsops.Get" . }}{{ end }}
{{ define "unsops.Lines" }}{{ include "unsops.Get" . }}{{ end }}
{{ define "unsops.Glob" }}{{ include "unsops.read" ((first .).Glob (last .)) }}{{ last . }}{{ end }}

{{/* Runs the rewritten form of a text that may read files, or reports the text if unsops has not seen it yet. */}}
{{ define "unsops.tpl" }}
  {{- $text := first . }}
  {{- if regexMatch @PATTERN@ $text }}
    {{- $key := b64enc $text }}
    {{- $text = get (dict @TEXTS@) $key | b64dec }}
    {{- if not $text }}{{ include "unsops.report" (printf "unsops-text-%s;" $key) }}{{ end }}
  {{- end }}
  {{- tpl $text (last .) -}}
{{ end }}
