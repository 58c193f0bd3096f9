# The integration polls, commands and streams as the real one does. `quotasim show @LIBRARY@` prints it, with its settings.
libraries:
  @LIBRARY@: {project: mine}

