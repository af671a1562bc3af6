# A pod with one GPU for each job that waits for one. It needs KEDA, and a Prometheus that reads the
# server's /metrics. This has not been run on Kubernetes: see docs/how-to/add-workers.md.
#
#   kubectl create secret generic towerwatch-worker \
#     --from-literal=token="$(towerwatch token create kubernetes --role worker)"
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: towerwatch-worker
spec:
  maxReplicaCount: 8
  pollingInterval: 60
  scalingStrategy:
    strategy: accurate # The query leaves out the jobs that are running.
  rollout:
    strategy: gradual # A change to this file stops no worker.
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus:9090
        # Every server on one database reports the same counts.
        query: sum(max by (kind, device) (towerwatch_jobs{state="queued", device!="cpu"}))
        threshold: "1"
  jobTargetRef:
    backoffLimit: 0 # Retries are the queue's business.
    template:
      spec:
        restartPolicy: Never
        terminationGracePeriodSeconds: 150 # More than twice --stop-seconds.
        automountServiceAccountToken: false
        securityContext:
          runAsNonRoot: true
        containers:
          - name: worker
            image: towerwatch:gpu # The Dockerfile's target `gpu`, where your nodes can pull it.
            command:
              - towerwatch
              - worker
              - --once
              - --idle-seconds=60
              - --stop-seconds=60
              - --cpu-slots=0
            env:
              - name: TOWERWATCH_SERVER
                value: https://gpu.example.org
              - name: TOWERWATCH_TOKEN
                valueFrom:
                  secretKeyRef: { name: towerwatch-worker, key: token }
              - name: TOWERWATCH_HOME
                value: /scratch
            resources:
              limits: { nvidia.com/gpu: 1, cpu: 8, memory: 32Gi }
            securityContext:
              allowPrivilegeEscalation: false
            volumeMounts:
              - { name: scratch, mountPath: /scratch }
        volumes:
          - { name: scratch, emptyDir: {} }
