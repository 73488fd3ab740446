version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [misspell]
  settings:
    misspell:
      mode: restricted
formatters:
  enable: [gofmt]
