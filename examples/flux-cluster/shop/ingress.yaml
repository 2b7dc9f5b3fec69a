apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
spec:
  ingressClassName: ${INGRESS_CLASS:=internal}
  rules:
    - host: shop.${DOMAIN}
