apiVersion: ENC[AES256_GCM,data:dtw=,iv:/qHl+a+v5c4tpGVDY5md2d4OOwnoIxSqgZdudTNOtD4=,tag:AzZ0SGSr17DnjG535pZMNA==,type:str]
kind: ENC[AES256_GCM,data:d0da94o0,iv:aGv/dXNv2V7qz2j2IwCcgrJ0TM+LoGaNtW1A7MGyhOk=,tag:gE0gALFHlh/8rAf29h4T4A==,type:str]
metadata:
    name: ENC[AES256_GCM,data:WUc=,iv:WTGsu948vlDEf/5Q5K4AoGX/EsZ/sPPAgAT5gURtSGs=,tag:5KYO7GuJcJFccVAjg6P6ww==,type:str]
data:
    password: ENC[AES256_GCM,data:5F8KSnsV1qmmvX7b,iv:gHgV/u8VCQCXLa7vZsVDTVpCMjpGzb4yHHHMAn4lsBc=,tag:OQayBD5Yv1D56rKMfqvp5g==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBtaTlwNkNsZEt5UTZYK3Zp
            MUgvUXRXZDVmM0ZyRlRmVWIvV0ROSGZxWTMwCjg3bTNhdTN0TytZcEloZEswTHJw
            QlQ2Qk54d2EweVJTRWpCRmJOYTBJeHcKLS0tIE5ZZTMrQVh3SGpMc2R4a0Y0MlF5
            ekkwWkh6WXl5SmJTQ3FwVFlKZis2N1kKnAEqzWYBFBt9Pory4HjydgqH2Md1xA3R
            xLKjZG6Jq8gNPx1mVfG36ySMcRBs4Nb+7+Jdj4lUgDPBo/ZMcgEyaw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age14htgfgpxrt7fcw076y8pgxw6wg3g6syyta3978ww05chd8z695sqvpy2ud
    lastmodified: "2026-12-27T10:14:29Z"
    mac: ENC[AES256_GCM,data:RZKmHbiUbz/Re06+QnPv8KCflvT/gwo6bf+BZwbSlPi8KUhvMlNqpC5oW5TlhlLVg6LWXIs5oryq93W0J57V7ropLmjwWX2udzUdW07QyNFkYfCI6zgmzUMPQbzQOngzYN+rELYykJX4oLUbJCBMEZAuEqB99ooS6pK7/+rYgNY=,iv:XFsCPbgFpibMxXBDPmZPr1FIOMg2XV1MpJ0PFYBMs6I=,tag:RmY4yPfKOtL44utcCtuPJA==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
