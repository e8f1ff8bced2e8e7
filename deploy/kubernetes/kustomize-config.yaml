# Where a Fleet names its settings, so that a change to them rolls out new servers.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - group: agones.dev
        kind: Fleet
        path: spec/template/spec/template/spec/containers/envFrom/configMapRef/name
