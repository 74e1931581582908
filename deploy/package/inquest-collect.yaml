# For nfpm, which build.sh runs in a folder that holds the files as the tar has them.
name: inquest-collect
arch: ${ARCH}
version: ${VERSION}
version_schema: none
maintainer: The Inquest project
description: Sends a node's logs and sensors to Inquest
license: Apache-2.0
section: admin
contents:
  - {src: bin/inquest-collect, dst: /usr/bin/inquest-collect}
  - {src: deploy/etc/collect.yaml, dst: /etc/inquest/collect.yaml, type: config|noreplace}
  - {src: deploy/systemd/inquest-collect.service, dst: /usr/lib/systemd/system/inquest-collect.service}
  - {src: deploy/slurm, dst: /usr/share/inquest-collect/slurm, type: tree}
  - {src: deploy/rsyslog, dst: /usr/share/inquest-collect/rsyslog, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/inquest-collect/copyright}
scripts:
  postinstall: ../postinstall-inquest-collect
  preremove: ../preremove-inquest-collect
