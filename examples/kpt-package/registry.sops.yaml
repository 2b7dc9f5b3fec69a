apiVersion: ENC[AES256_GCM,data:/6Q=,iv:igU+aVqY1md9Vo9HWFGF9MzDSbBful+AQVguEsGFprI=,tag:O/RuM356tG/49VHYsN8irA==,type:str]
kind: ENC[AES256_GCM,data:a443WFv7,iv:Nz1OZ2rKBqQgUyBr4siqDIExMU7KIsPELm1EmTkeCJA=,tag:16kamNgaDGZtJRzDMgXVvQ==,type:str]
metadata:
    name: ENC[AES256_GCM,data:DEteLyjKHlk=,iv:VVCKepOqXiNmHd+7OGoLB5ooflfRlmKgjOX+H0xjx5E=,tag:xFoOT+EZF2B/h43bkp95sw==,type:str]
stringData:
    token: ENC[AES256_GCM,data:wF0w82ROdbiNkVyx9PhPTZpsvw==,iv:9cv5j+1da1jUlJDDTa0XswrbYdp3BDUWHjCCwHsD5Yw=,tag:hPtIOMtlwHQ9b6WHb9Fr8w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0d0ZPMVZMM2c1KysyWnFQ
            dWY1R0hvWHU3N0EwZlU3N3IxUkp2S3gvcVdFClFNaUNpbkNwdndKT1c4Vjhkd0Jr
            ejFxYWFVMEJydUtrMEZaeWo4V2hRTHMKLS0tIDZVOGRTUUE3YkNMUTBYclQ2dlJa
            ZlNRYUFPd3FpZ3RaYVorYmRBajR0alEKG9S9HHN/NpD3rY6EK06HoWmPTpx2Mqeh
            yYPCY4PbRCpOpNtoqRadB14GyQ6z2Y0fuSeub5ZCYysds9As4zhU8Q==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    lastmodified: "2026-12-25T13:38:58Z"
    mac: ENC[AES256_GCM,data:IRAmnq1cH1P0B07xIiacOFhU3AOWcQQzZk2Mjo3lxD8LP1p5RJDH1DQnF/LsD3U7EQb5r76bj8nRZkuhhnc05+0u5qC1sE3H0rxGmN6rjRNTEF0ny0H8hN6vmqIZ4Bs75vZj8Mw9jLx6cg4M4r0XEeQ1YUiChkQ0zCjttRlYTQM=,iv:pg6kCqygLMKFHD2Py5AfcwH6B4G1CghWWEXTASRlc8I=,tag:IXB+vYa3cccGPsAQ83JhTw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
