apiVersion: v1
kind: ServiceAccount
metadata:
  name: matchwood-gateway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: matchwood-gateway
rules:
  - apiGroups: [agones.dev]
    resources: [gameservers]
    verbs: [get, list, watch]
  # One for each of the backend's match keys.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: matchwood-gateway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: matchwood-gateway
subjects:
  - kind: ServiceAccount
    name: matchwood-gateway
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: matchwood-gateway
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: matchwood-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: matchwood-gateway
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7781"
    spec:
      serviceAccountName: matchwood-gateway
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: matchwood-gateway
      containers:
        - name: gateway
          image: matchwood-game
          command: [matchwood-gateway]
          envFrom:
            - configMapRef:
                name: matchwood
          env:
            - name: MATCHWOOD_FLEET
              value: matchwood
            - name: MATCHWOOD_ALLOCATOR_URL
              value: https://agones-allocator.agones-system.svc
            - name: MATCHWOOD_ALLOCATOR_CERT
              value: /etc/matchwood/allocator/tls.crt
            - name: MATCHWOOD_ALLOCATOR_KEY
              value: /etc/matchwood/allocator/tls.key
            - name: MATCHWOOD_ALLOCATOR_CA
              value: /etc/matchwood/allocator/ca.crt
            - name: MATCHWOOD_API_KEY_FILE
              value: /etc/matchwood/keys/api-key
          ports:
            - name: http
              containerPort: 7780
            - name: admin
              containerPort: 7781
          readinessProbe:
            httpGet:
              path: /readyz
              port: admin
            periodSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: admin
            timeoutSeconds: 5
          volumeMounts:
            - name: keys
              mountPath: /etc/matchwood/keys
              readOnly: true
            - name: allocator
              mountPath: /etc/matchwood/allocator
              readOnly: true
          resources:
            requests:
              cpu: 500m
              memory: 256Mi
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
            items:
              - key: api-key
                path: api-key
        - name: allocator
          secret:
            secretName: matchwood-allocator
---
apiVersion: v1
kind: Service
metadata:
  name: matchwood-gateway
spec:
  selector:
    app.kubernetes.io/name: matchwood-gateway
  ports:
    - name: http
      port: 7780
    - name: admin
      port: 7781
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: matchwood-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: matchwood-gateway
