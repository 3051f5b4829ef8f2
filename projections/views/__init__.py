"""What users read, made from standings and traces."""
