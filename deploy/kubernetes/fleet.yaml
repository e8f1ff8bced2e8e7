apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: matchwood
spec:
  # The autoscaler owns `replicas`. Given here, it would be set back by every `kubectl apply`.
  scheduling: Packed
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
  # Agones leaves the old build's busy servers running, and gives them this label.
  allocationOverflow:
    labels:
      matchwood/superseded: "true"
  template:
    metadata:
      labels:
        matchwood/superseded: "false"
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 7777
        # Only inside the cluster, for the gateways, the proxy, and servers that hand a match over.
        - name: http
          portPolicy: None
          protocol: TCP
          containerPort: 7780
      counters:
        # Matches for each server.
        rooms:
          count: 0
          capacity: 100
      # A server that restarts in its pod has these 15 s to tick again.
      health:
        initialDelaySeconds: 15
        periodSeconds: 5
        failureThreshold: 3
      eviction:
        safe: Always
      template:
        metadata:
          labels:
            app.kubernetes.io/name: matchwood-server
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "7781"
        spec:
          # A Service called matchwood-... would make variables that are read as settings.
          enableServiceLinks: false
          terminationGracePeriodSeconds: 600
          containers:
            - name: game
              image: matchwood-game
              # Agones deletes a server whose container exits, so this restarts the game inside it.
              command: [tini, --, matchwood-supervise, game]
              envFrom:
                - configMapRef:
                    name: matchwood
              env:
                - name: MATCHWOOD_WORKERS
                  value: "2"
                - name: MATCHWOOD_DRAIN_TIMEOUT
                  value: 570s
                - name: MATCHWOOD_API_KEY_FILE
                  value: /etc/matchwood/keys/api-key
                - name: MATCHWOOD_ADMIN_TOKEN_FILE
                  value: /etc/matchwood/keys/admin-token
              # Unlike a variable, a volume follows its secret.
              volumeMounts:
                - name: keys
                  mountPath: /etc/matchwood/keys
                  readOnly: true
                - name: state
                  mountPath: /var/lib/matchwood
              # No limit on CPU: a throttled tick is a late one.
              resources:
                requests:
                  cpu: "2"
                  memory: 1Gi
                limits:
                  memory: 1Gi
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
                seccompProfile:
                  type: RuntimeDefault
          volumes:
            - name: keys
              secret:
                secretName: matchwood
            # Matches outlive a process here. Before the pod goes, they move to another.
            - name: state
              emptyDir: {}
