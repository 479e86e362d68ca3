# Add to .gitlab-ci.yml. This has never been run on GitLab.
agent-settings:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # The path or URL of the package from `make npm`.
    PACKAGE: ./tools/permatrix.tgz
    AGENT: claude-code@2.1.358
  script:
    - npx --yes --package "$PACKAGE" -- permatrix check --target "$AGENT" --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out permatrix-results
  artifacts:
    when: always
    expose_as: agent settings
    paths: [permatrix-results/check.html]
