world: household
title: File the bills and the mail
scene: apartment4
goal:
  - bills INSIDE filing_cabinet
  - mail INSIDE filing_cabinet
  - filing_cabinet CLOSED
