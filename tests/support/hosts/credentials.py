"""The certificates and kubeconfigs that kubeadm leaves on a test host."""

import base64
import datetime

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


def certificate(common_name):
    """A certificate followed by its key, as the kubelet keeps them."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name, _validate=False)])
    start = datetime.datetime(2024, 1, 1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, start, start.replace(year=2044))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return (builder.sign(key, hashes.SHA256()).public_bytes(pem) + private).decode()


def kubeconfig(api, user=None):
    """With no `user`, the one that cluster-info holds."""
    cluster = {"server": api.url, "certificate-authority-data": base64.b64encode(api.authority.encode()).decode()}
    config = {"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "test", "cluster": cluster}]}
    if user:
        config["users"] = [{"name": "test", "user": user}]
        config["contexts"] = [{"name": "test", "context": {"cluster": "test", "user": "test"}}]
        config["current-context"] = "test"
    return yaml.safe_dump(config)
