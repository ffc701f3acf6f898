version: 1
controllers: [tree.json#0, machine.yaml]
