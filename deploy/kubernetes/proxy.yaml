apiVersion: apps/v1
kind: Deployment
metadata:
  name: matchwood-proxy
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: matchwood-proxy
  template:
    metadata:
      labels:
        app.kubernetes.io/name: matchwood-proxy
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: matchwood-proxy
      containers:
        - name: nginx
          image: nginx:1.28
          command: [sh, /etc/matchwood/run.sh, /tmp]
          ports:
            - name: https
              containerPort: 8443
          readinessProbe:
            tcpSocket:
              port: https
            periodSeconds: 2
          lifecycle:
            # Until the load balancer has stopped sending connections.
            preStop:
              exec:
                command: [sleep, "10"]
          volumeMounts:
            - name: settings
              mountPath: /etc/matchwood
              readOnly: true
            - name: scratch
              mountPath: /tmp
          resources:
            requests:
              cpu: "1"
              memory: 256Mi
            limits:
              memory: 2Gi
          securityContext:
            runAsNonRoot: true
            runAsUser: 101
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
      volumes:
        - name: settings
          projected:
            sources:
              - configMap:
                  name: matchwood-proxy
              - secret:
                  name: matchwood-tls
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: matchwood-proxy
spec:
  type: LoadBalancer
  # Keeps players' addresses, by which their limits are counted.
  externalTrafficPolicy: Local
  selector:
    app.kubernetes.io/name: matchwood-proxy
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: matchwood-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: matchwood-proxy
