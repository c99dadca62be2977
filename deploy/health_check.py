"""The image's health check: fails unless the server in this container is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

address = f"127.0.0.1:{os.environ['STEADYFACE_PORT']}"
connection = HTTPConnection(address)
if os.environ.get("STEADYFACE_TLS_CERTIFICATE"):
    # The certificate names the public host, not loopback, and nothing secret is sent.
    connection = HTTPSConnection(address, context=ssl._create_unverified_context())
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status != 200)
