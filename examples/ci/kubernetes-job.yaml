# Each pod builds a quarter of the list. The claim holds elements/ and images.yaml, and gets out/.
# docs/guides/containers.md says how to put the two profiles on the nodes.
apiVersion: batch/v1
kind: Job
metadata: {name: build-images}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      securityContext: {fsGroup: 1000}
      containers:
        - name: build
          image: registry.example.com/team/ingot # from the Containerfile
          workingDir: /data
          command: [bash, -c, 'diskimage-builder --shard "$JOB_COMPLETION_INDEX/4" --output-directory out images.yaml']
          env:
            - {name: ELEMENTS_PATH, value: /data/elements}
            - {name: INGOT_CACHE_FROM, value: registry.example.com/team/cache}
            - {name: DIB_NO_TMPFS, value: "1"}
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: true # newuidmap has file capabilities
            capabilities: {drop: [ALL], add: [SETUID, SETGID]}
            seccompProfile: {type: Localhost, localhostProfile: ingot-seccomp.json}
            # Leave this out on nodes without AppArmor.
            appArmorProfile: {type: Localhost, localhostProfile: ingot-container}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: images}
