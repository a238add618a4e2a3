"""From a name, file, folder or Hub id to a data set."""
