"""What is kept in the database: the log, and the tape and read tables derived from it."""
