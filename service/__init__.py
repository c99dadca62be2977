"""Sessions, transports and the command line, around the tracker."""
