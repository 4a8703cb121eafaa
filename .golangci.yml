version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        # Messages to a terminal, and writers that keep their error for Flush.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    paths: [node_modules]
    rules:
      # Methods that satisfy an interface are documented there.
      - linters: [revive]
        path: (^|/)internal/
        text: "^exported:"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
