"""The browser module and demo page, which the service installs as `service.demo`."""
