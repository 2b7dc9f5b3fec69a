- id: unsops-check
  name: unsops check
  description: Find plaintext, hand edits and stale recipients in SOPS files, without keys.
  entry: unsops check
  language: rust
  # A change to .sops.yaml can put any other file at fault.
  pass_filenames: false
  always_run: true
