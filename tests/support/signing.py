"""Certificate signing requests, as kubelets and impostors make them."""

import base64
import functools
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

SERVING = "kubernetes.io/kubelet-serving"
CLIENT = "kubernetes.io/kube-apiserver-client-kubelet"
USAGES = ["digital signature", "server auth"]


@functools.cache
def request_text(node, *asked, group="system:nodes", authority=False):
    """In base64. What is `asked` for is an address, a DNS name, or any other kind of name as an object."""

    def general(name):
        if not isinstance(name, str):
            return name
        try:
            return x509.IPAddress(ipaddress.ip_address(name))
        except ValueError:
            return x509.DNSName(name)

    subject = [
        x509.NameAttribute(NameOID.ORGANIZATION_NAME, group),
        x509.NameAttribute(NameOID.COMMON_NAME, f"system:node:{node}", _validate=False),
    ]
    builder = x509.CertificateSigningRequestBuilder().subject_name(x509.Name(subject))
    if asked:
        builder = builder.add_extension(x509.SubjectAlternativeName(list(map(general, asked))), critical=False)
    if authority:
        builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    signed = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    return base64.b64encode(signed.public_bytes(serialization.Encoding.PEM)).decode()


def csr_object(name, text, signer=SERVING, usages=USAGES):
    spec = {"request": text, "signerName": signer, "usages": usages}
    return {
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"name": name},
        "spec": spec,
    }
