version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^sync\.(RW)?Mutex$
          msg: give the lock a rank, with lockorder.Mutex
  exclusions:
    rules:
      # These are no part of the server.
      - linters: [forbidigo]
        path: _test\.go$|^examples/|^internal/dev/|^internal/util/lockorder/
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
