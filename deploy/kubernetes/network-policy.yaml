# Tickets, moving matches and the API key cross the cluster in plain HTTP, and X-Forwarded-For is believed from
# any pod that gets through. Give the namespace of Prometheus the label matchwood/monitoring=true.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: matchwood
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [matchwood-server, matchwood-gateway]
  policyTypes: [Ingress]
  ingress:
    - ports:
        - protocol: UDP
          port: 7777
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [matchwood-gateway, matchwood-proxy]
      ports:
        - port: 7780
        - port: 7781
    # A server that drains hands its matches to others.
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: matchwood-server
      ports:
        - port: 7780
    - from:
        - namespaceSelector:
            matchLabels:
              matchwood/monitoring: "true"
      ports:
        - port: 7781
