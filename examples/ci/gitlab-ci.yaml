# For .gitlab-ci.yml. A Docker runner needs no privileged mode, only Ingot's two profiles:
#   in /etc/docker/daemon.json   "seccomp-profile": "/etc/docker/ingot-seccomp.json"
#   in the runner's config.toml  security_opt = ["apparmor=ingot-container"]
# docs/guides/containers.md says how to install them. A shell runner needs neither.
variables:
  ELEMENTS_PATH: elements
  INGOT_CACHE_FROM: $CI_REGISTRY_IMAGE/cache
  INGOT_CACHE_TO: $CI_REGISTRY_IMAGE/cache

default:
  image: $CI_REGISTRY_IMAGE/ingot # from the Containerfile

build:
  parallel: 2
  script:
    - mkdir -p ~/.docker
    - login=$(printf %s:%s "$CI_REGISTRY_USER" "$CI_REGISTRY_PASSWORD" | base64 -w0)
    - printf '{"auths":{"%s":{"auth":"%s"}}}' "$CI_REGISTRY" "$login" >~/.docker/config.json
    - ingot lint
    - ingot test --junit results.xml
    - diskimage-builder --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --output-directory out images.yaml
  artifacts:
    paths: [out]
    reports: {junit: results.xml}

# Only this job gets the cloud's credentials, as OS_* variables of the environment "cloud".
publish:
  stage: deploy
  environment: cloud
  script:
    - for image in out/*.qcow2; do ingot upload "$image" --name "$(basename "$image" .qcow2)"; done
