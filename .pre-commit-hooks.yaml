- id: engram-check
  name: engram check
  description: Fail on malformed engrams and on rules set to error. It runs the engram that is on the PATH.
  entry: engram check
  args: [--root, .]
  language: system
  files: '(?i)(\.md|\.engramignore)$'
  pass_filenames: false
