name: Bug
description: Something does not do what the manual says.
labels: [bug]
body:
  - type: markdown
    attributes:
      value: >-
        Issues are public. Report a vulnerability as SECURITY.md says. Take keys, tokens and sign-in
        links out of what you paste, and never attach a backup, which holds the engine's keys.
  - type: textarea
    id: what
    attributes:
      label: What happened, and what did you expect?
    validations:
      required: true
  - type: textarea
    id: steps
    attributes:
      label: How can it be made to happen again?
      description: The commands or clicks, and the provider and model if a mission is involved.
    validations:
      required: true
  - type: dropdown
    id: install
    attributes:
      label: How is it installed?
      options: [make run, make install, Debian package, Docker Compose, Another way]
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: Version and set-up
      description: Your system, and the output of `tadpole --version` and `tadpole doctor`.
      render: text
    validations:
      required: true
  - type: textarea
    id: log
    attributes:
      label: Log
      description: The engine's standard error, and `tadpole missions ID` for a mission.
      render: text
