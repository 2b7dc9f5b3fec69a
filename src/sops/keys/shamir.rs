//! Splits a secret into Shamir shares and recovers it, over the field GF(256).

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;

/// Each byte of the secret has its own polynomial. A share holds the values of those polynomials at one `x`.
struct Share<'a> {
    x: u8,
    ys: &'a [u8],
}

/// Makes `count` shares, of which any `threshold` give the secret.
pub fn split(secret: &SecretBytes, count: usize, threshold: usize) -> Result<Vec<SecretBytes>> {
    let (Ok(count), true) = (u8::try_from(count), (2..=count).contains(&threshold)) else {
        let cause = "`shamir_threshold` must be from 2 to the number of key groups, and that at most 255";
        return Diagnostic::error(Code::CreationRule, cause).fix("correct the creation rule").refuse();
    };
    let degree = threshold - 1;
    let coefficients = SecretBytes::random(secret.expose().len() * degree)?;
    let share = |x: u8| {
        let value = |(constant, higher): (&u8, &[u8])| {
            higher.iter().chain([constant]).fold(0, |sum, next| multiply(sum, x) ^ next)
        };
        secret
            .expose()
            .iter()
            .zip(coefficients.expose().chunks(degree))
            .map(value)
            .chain([x])
            .collect::<Vec<u8>>()
            .into()
    };
    Ok((1..=count).map(share).collect())
}

/// Interpolates each polynomial at x = 0. The shares must be equally long, and each must end with its `x`.
///
/// Returns `None` if two shares have the same `x`.
pub fn combine(encoded_shares: &[SecretBytes]) -> Option<SecretBytes> {
    let mut shares = Vec::new();
    for encoded in encoded_shares {
        let (&x, ys) = encoded.expose().split_last()?;
        shares.push(Share { x, ys });
    }
    let mut secret = vec![0; shares.first()?.ys.len()];
    for (index, share) in shares.iter().enumerate() {
        let weight = lagrange_weight(&shares, index)?;
        for (byte, &y) in secret.iter_mut().zip(share.ys) {
            *byte ^= multiply(y, weight);
        }
    }
    Some(secret.into())
}

/// The value at x = 0 of the Lagrange basis polynomial for the share at `index`.
fn lagrange_weight(shares: &[Share<'_>], index: usize) -> Option<u8> {
    let x = shares.get(index)?.x;
    let mut weight = 1;
    for (other_index, other) in shares.iter().enumerate() {
        if other_index != index {
            weight = multiply(weight, multiply(other.x, invert(other.x ^ x)?));
        }
    }
    Some(weight)
}

/// Multiplies modulo 0x11B. Masks replace branches and tables, so that the time taken reveals no operand.
fn multiply(a: u8, b: u8) -> u8 {
    let mut product: u8 = 0;
    for bit in (0..8).rev() {
        let reduction = (product >> 7).wrapping_neg() & 0x1b;
        let addend = ((b >> bit) & 1).wrapping_neg() & a;
        product = (product << 1) ^ reduction ^ addend;
    }
    product
}

/// This search does not take constant time. That is safe, because `a` depends only on the public `x` values.
fn invert(a: u8) -> Option<u8> {
    (1..=u8::MAX).find(|&candidate| multiply(a, candidate) == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enough_shares_give_the_secret_and_fewer_do_not() {
        let secret = SecretBytes::random(32).unwrap();
        let shares = split(&secret, 5, 3).unwrap();
        assert!(shares.windows(3).all(|some| combine(some) == Some(secret.clone())));
        assert!(shares.windows(2).all(|some| combine(some) != Some(secret.clone())));
    }

    #[test]
    fn two_points_give_the_line_at_zero_unless_they_share_an_x() {
        let share = |x: u8| SecretBytes::from(vec![42 ^ multiply(0x57, x), x]);
        assert_eq!(multiply(0x57, 0x83), 0xc1);
        assert_eq!(combine(&[share(3), share(200)]).unwrap().expose(), [42]);
        assert!(combine(&[share(3), share(3)]).is_none());
    }
}
