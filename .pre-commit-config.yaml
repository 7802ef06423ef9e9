# The quick checks of CI's lint job, which runs this file. The tools come from your environment:
#
#   pip install -c .ci/constraints.txt -e ".[test,lint]" && pre-commit install
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --output-format concise
        language: system
        pass_filenames: false
      - id: ruff-format
        name: ruff format
        entry: ruff format --check --output-format concise
        language: system
        pass_filenames: false
      - id: clang-format
        name: clang-format
        entry: clang-format --dry-run --Werror
        language: system
        files: \.(c|cc|h|hpp)$
      - id: shellcheck
        name: shellcheck
        entry: shellcheck --external-sources
        language: system
        types: [shell]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: \.(pyi?|toml)$
        pass_filenames: false
      - id: import-linter
        name: imports run one way
        entry: lint-imports --no-cache
        language: system
        files: \.(py|toml)$
        pass_filenames: false
      - id: generated
        name: generated files are current
        entry: python -m tools --check
        language: system
        pass_filenames: false
