"""Encoding and decoding the structures of certificates and of SNMP."""

import inputs
from pyasn1.codec.ber import decoder as ber_decoder
from pyasn1.codec.ber import encoder as ber_encoder
from pyasn1.codec.der import decoder, encoder
from pyasn1_modules import rfc1157, rfc5280


def workload_alternative_names(rng):
    names = rfc5280.SubjectAltName()
    for index in range(20):
        names[index]["dNSName"] = f"{inputs.name(rng, '.')}.example"
    data = encoder.encode(names)
    decoded, _ = decoder.decode(data, asn1Spec=rfc5280.SubjectAltName())
    return data, [str(name.getComponent()) for name in decoded]


def workload_extensions(rng):
    extensions = rfc5280.Extensions()
    for index in range(8):
        extensions[index]["extnID"] = (2, 5, 29, inputs.rank(rng, 6))
        extensions[index]["critical"] = rng.random() < 0.3
        extensions[index]["extnValue"] = rng.randbytes(20)
    return decoder.decode(encoder.encode(extensions), asn1Spec=rfc5280.Extensions())[
        0
    ].prettyPrint()


def workload_snmp_bindings(rng):
    bindings = rfc1157.VarBindList()
    for index in range(8):
        bindings[index]["name"] = (1, 3, 6, 1, 2, 1, inputs.rank(rng, 5), inputs.rank(rng, 12))
        bindings[index]["value"]["simple"]["number"] = rng.getrandbits(24)
    data = ber_encoder.encode(bindings)
    return data, ber_decoder.decode(data, asn1Spec=rfc1157.VarBindList())[0].prettyPrint()
