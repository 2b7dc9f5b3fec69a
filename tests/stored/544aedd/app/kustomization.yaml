resources: [pod.yaml]
secretGenerator: [{name: door, envs: [pin.env]}]
