---
namespace: nodename
name: kube
version: 2.0.0
readme: README.md
description: Give every Kubernetes host on EC2 one node name, write it everywhere, and prove that it all agrees
authors:
  - The nodename.kube maintainers
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, linux, kubernetes, kubeadm, kubespray, aws, ec2]
dependencies: {}
repository: https://example.com/nodename/kube
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - changelogs/.plugin-cache.yaml
  - changelogs/fragments
  - demo
  - dist
  - importer_result.json
  - pyproject.toml
  - requirements
  - scripts
  - tests
