"""Coverage-guided fuzzing of everything that reads text. See README.md."""
