"""The learned builder: its observations, its policy, and the policy's trainer."""
