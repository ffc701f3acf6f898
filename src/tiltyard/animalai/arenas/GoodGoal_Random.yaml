# An agent and a goal, both placed at random.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    items:
    - !Item
      name: Agent
    - !Item
      name: GoodGoal
