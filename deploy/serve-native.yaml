# Replicas of `stockade serve` that make their boxes themselves. docs/server.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: stockade-serve
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stockade, namespace: stockade-serve}
spec:
  replicas: 2
  selector:
    matchLabels: {app: stockade}
  template:
    metadata:
      labels: {app: stockade}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      containers:
        - name: server
          image: registry.example/stockade
          # The runtime mounts the container's own cgroups read-only.
          command:
            - sh
            - -c
            - |
              while read -r _ place type _; do
                case $type in cgroup | cgroup2) mount -o remount,bind,rw "$place" ;; esac
              done </proc/mounts
              exec stockade "$@"
            - sh
          args: [serve, --listen, "0.0.0.0:8080", --token-file, /secrets/token, --jobs, "2"]
          env:
            - {name: MY_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          # A processor for each job, and room for the memory that all of them may ask for.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 5Gi}
          securityContext:
            capabilities: {add: [SYS_ADMIN, NET_ADMIN]}
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 10}
          volumeMounts:
            - {name: token, mountPath: /secrets, readOnly: true}
            - {name: state, mountPath: /var/tmp}
      volumes:
        - {name: token, secret: {secretName: stockade}}
        - {name: state, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: stockade, namespace: stockade-serve}
spec:
  selector: {app: stockade}
  ports: [{name: http, port: 8080, targetPort: http}]
