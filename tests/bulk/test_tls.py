"""Whom Stockade trusts when it speaks TLS to a cluster."""

import http.server
import ssl
import subprocess
import threading

from support import Test

CERTIFICATES = """make() { name=$1; shift
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name -keyout $name.key \\
    -out $name.crt "$@" 2>/dev/null; }
make root; make stranger; make middle -CA root.crt -CAkey root.key
make server -CA middle.crt -CAkey middle.key -addext subjectAltName=IP:127.0.0.1"""


class Counter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_error(403)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Tls(Test):
    def test_authority_may_be_an_intermediate(self):
        subprocess.run(["bash", "-ec", CERTIFICATES], cwd=self.folder, check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.crt", self.folder / "server.key")
        server = http.server.HTTPServer(("127.0.0.1", 0), Counter)
        server.socket, server.requests = context.wrap_socket(server.socket, server_side=True), 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.configure("[kubernetes]\nkubeconfig = 'kubeconfig'\nwarden_image = 'warden'")

        def errors_with(authority):
            self.write("kubeconfig", f"""current-context: c
contexts: [{{name: c, context: {{cluster: c, user: u}}}}]
users: [{{name: u, user: {{token: t}}}}]
clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:{server.server_port}',
                                certificate-authority: {authority}.crt}}}}]""")
            return self.stockade("run", "--backend", "kubernetes", "--image", "any", "--", "true").stderr

        self.assertIn("cannot trust", errors_with("stranger"))
        self.assertEqual(server.requests, 0)
        self.assertNotIn("cannot trust", errors_with("middle"))
        self.assertGreater(server.requests, 0)
