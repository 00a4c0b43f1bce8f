name: Feature
description: Something that you need Tadpole OS to do.
labels: [enhancement]
body:
  - type: textarea
    id: need
    attributes:
      label: What are you trying to do?
      description: The work itself, and what stops you today.
    validations:
      required: true
  - type: textarea
    id: idea
    attributes:
      label: How might it work?
      description: A command, a request or a page, as you would like to use it.
