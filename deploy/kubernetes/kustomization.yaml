# A fleet of game servers behind gateways and a proxy. docs/deploy.md has an overlay, and the secrets to create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fleet.yaml
  - autoscaler.yaml
  - gateway.yaml
  - proxy.yaml
  - network-policy.yaml
configurations:
  - kustomize-config.yaml
configMapGenerator:
  # For both the servers and the gateways.
  - name: matchwood
    literals:
      - MATCHWOOD_BIND=0.0.0.0
      - MATCHWOOD_ADMIN_BIND=0.0.0.0
      # The ranges that pods usually have. network-policy.yaml narrows who gets through.
      - MATCHWOOD_TRUSTED_PROXIES=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10
      - MATCHWOOD_LOG_FORMAT=json
  - name: matchwood-proxy
    files:
      - proxy/run.sh
      - proxy/nginx.conf
      - proxy/gateways.conf
      - proxy/listen.conf
