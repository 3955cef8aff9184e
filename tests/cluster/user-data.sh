#!/bin/sh
# User data for an autoscaled worker, which joins by running `install` on itself.
#
# The image needs a container runtime, ansible-core and this collection. Anyone on the instance can read user data, so
# keep the token out of it: have an earlier step fetch these settings from your secret store into a file for root.
#
#   kube_version: 1.34.3
#   nodename_api_endpoint: api.example.com:6443
#   nodename_join_token: ...
#   nodename_ca_cert_hash: sha256:...
set -eu
settings=/run/nodename-join.yml
trap 'rm -f "$settings"' EXIT
export HOME="${HOME:-/root}"

ansible-playbook nodename.kube.install --inventory localhost, --connection local \
  --extra-vars nodename_hosts=localhost --extra-vars "@$settings"
