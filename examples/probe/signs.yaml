# Mario runs under a row of seven tiles, each one of six kinds: 279,936 variations, all solvable.
# Behind him is a pit.
world: mario
alphabet: framework
segments:
  start: ["---", "---", "---", "---", "--M", "--X"]
  first: &sign !ProcListLabelled
  - {label: sky, value: ["-", "-", "-", "-", "-", X]}
  - {label: stone, value: ["X", "-", "-", "-", "-", X]}
  - {label: brick, value: ["S", "-", "-", "-", "-", X]}
  - {label: coin, value: ["o", "-", "-", "-", "-", X]}
  - {label: prize, value: ["!", "-", "-", "-", "-", X]}
  - {label: ledge, value: ["%", "-", "-", "-", "-", X]}
  second: *sign
  third: *sign
  fourth: *sign
  fifth: *sign
  sixth: *sign
  seventh: *sign
  end: ["-F", "XX"]
