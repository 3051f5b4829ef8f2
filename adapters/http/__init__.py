"""The HTTP server, and the application that puts the API and the pages together."""
