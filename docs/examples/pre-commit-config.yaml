# Add to .pre-commit-config.yaml. It needs permatrix and your agent on PATH.
repos:
  - repo: local
    hooks:
      - id: permatrix
        name: agent settings are no looser
        language: system
        entry: permatrix check --project-only --against HEAD
        pass_filenames: false
        # A `files` pattern would miss a settings file that was deleted, and the scripts of hooks.
        always_run: true
