world: corridor
goal: !ProcList [4, 9, 14, 30]
pit: !ProcList [1, 2, 4]
