# Only an agent, placed at random, and no time limit.
!ArenaConfig
arenas:
  0: !Arena
    items:
    - !Item
      name: Agent
