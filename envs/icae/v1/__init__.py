"""What `icae_v1` adds: drawn rules, required languages, and a user who follows a conversation."""
