format: 1
seeds: [3, 4]
sample: 2
labels: {batch: première}
suites:
  - reach.yaml
  - {name: hurried, path: pits.yaml, env: {max_steps: 30}}
  - {path: lock.yaml, env: {max_steps: 40}}
  - milk.yaml
  - pair.yaml
agents:
  - random
  - {name: able, agent: heuristic, worlds: [arena, mario, zelda, household]}
  - {name: mason, agent: scripted, worlds: [voxel]}
