width: 2
environments: 8
rollout: 8
batch: 64
