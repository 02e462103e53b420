<!-- Wonik's Allegro right hand with a cube on its palm, which slopes towards the fingers.
     The hand is that of allegro.xml, with capsules for its links. -->
<mujoco model="allegro_cube">
  <compiler angle="radian"/>
  <option timestep="0.0125" integrator="implicitfast"/>

  <default>
    <geom solref="0.025 1" solimp="0.95 0.99 0.001"/>
    <default class="face">
      <geom type="box" contype="0" conaffinity="0" mass="0"/>
    </default>
    <default class="hand">
      <joint armature="0.01" damping="0.1"/>
      <position kp="3" kv="0.1" forcerange="-0.7 0.7"/>
      <!-- Links meet the cube alone. Fingertips also meet each other, and the palm. -->
      <geom type="capsule" size="0.012" contype="1" conaffinity="0" friction="0.8" rgba="0.25 0.26 0.28 1"/>
      <default class="tip">
        <geom contype="3" conaffinity="2" friction="1.2" rgba="0.9 0.9 0.9 1"/>
      </default>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.36 0.4 0.38"
             rgb2="0.46 0.5 0.48"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1"/>
    <geom name="floor" type="plane" size="0 0 0.1" pos="0 0 -0.2" material="tiles" conaffinity="0"/>

    <body name="palm" childclass="hand" quat="0.4338 0.5584 -0.5584 0.4338">
      <inertial mass="0.35136" pos="-0.00899 -0.00396 -0.04027"
                fullinertia="0.0004477 0.0002611 0.0002831 0 -1.612e-06 -2.637e-05"/>
      <geom name="palm" type="box" contype="3" size="0.0204 0.0565 0.0475" pos="-0.0093 0 -0.0475"/>
      <body name="ff_base" pos="0 0.0435 -0.001542" quat="0.999048 -0.0436194 0 0">
        <inertial mass="0.007232" pos="-0.00078 -1e-05 0.00828"
                  fullinertia="7.477e-07 3.55e-07 7.065e-07 0 3.224e-08 0"/>
        <joint name="ffj0" axis="0 0 1" range="-0.47 0.47"/>
        <body name="ff_proximal" pos="0 0 0.0164">
          <inertial mass="0.027276" pos="0 -9e-05 0.027"
                    fullinertia="1.186e-05 1.128e-05 2.266e-06 0 0 0"/>
          <joint name="ffj1" axis="0 1 0" range="-0.196 1.61"/>
          <geom fromto="0 0 -0.006 0 0 0.054"/>
          <body name="ff_medial" pos="0 0 0.054">
            <inertial mass="0.018464" pos="-0.00019 -8e-05 0.02259"
                      fullinertia="4.285e-06 3.636e-06 1.676e-06 0 -7.275e-08 -1.135e-09"/>
            <joint name="ffj2" axis="0 1 0" range="-0.174 1.709"/>
            <geom fromto="0 0 0 0 0 0.0384"/>
            <body name="ff_distal" pos="0 0 0.0384">
              <inertial mass="0.0075123" pos="-0.00052 0 0.00725"
                        fullinertia="7.824e-07 3.778e-07 7.421e-07 0 -2.751e-08 0"/>
              <joint name="ffj3" axis="0 1 0" range="-0.227 1.618"/>
              <body name="ff_tip">
                <inertial mass="0.0068445" pos="0 0 0.0254"
                          fullinertia="4.558e-07 4.558e-07 4.496e-07 0 0 0"/>
                <geom name="ff_tip" class="tip" fromto="0 0 0 0 0 0.029"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="mf_base" pos="0 0 0.0007">
        <inertial mass="0.007232" pos="-0.00078 -1e-05 0.00828"
                  fullinertia="7.477e-07 3.55e-07 7.065e-07 0 3.224e-08 0"/>
        <joint name="mfj0" axis="0 0 1" range="-0.47 0.47"/>
        <body name="mf_proximal" pos="0 0 0.0164">
          <inertial mass="0.027276" pos="0 -9e-05 0.027"
                    fullinertia="1.186e-05 1.128e-05 2.266e-06 0 0 0"/>
          <joint name="mfj1" axis="0 1 0" range="-0.196 1.61"/>
          <geom fromto="0 0 -0.006 0 0 0.054"/>
          <body name="mf_medial" pos="0 0 0.054">
            <inertial mass="0.018464" pos="-0.00019 -8e-05 0.02259"
                      fullinertia="4.285e-06 3.636e-06 1.676e-06 0 -7.275e-08 -1.135e-09"/>
            <joint name="mfj2" axis="0 1 0" range="-0.174 1.709"/>
            <geom fromto="0 0 0 0 0 0.0384"/>
            <body name="mf_distal" pos="0 0 0.0384">
              <inertial mass="0.0075123" pos="-0.00052 0 0.00725"
                        fullinertia="7.824e-07 3.778e-07 7.421e-07 0 -2.751e-08 0"/>
              <joint name="mfj3" axis="0 1 0" range="-0.227 1.618"/>
              <body name="mf_tip">
                <inertial mass="0.0068445" pos="0 0 0.0254"
                          fullinertia="4.558e-07 4.558e-07 4.496e-07 0 0 0"/>
                <geom name="mf_tip" class="tip" fromto="0 0 0 0 0 0.029"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="rf_base" pos="0 -0.0435 -0.001542" quat="0.999048 0.0436194 0 0">
        <inertial mass="0.007232" pos="-0.00078 -1e-05 0.00828"
                  fullinertia="7.477e-07 3.55e-07 7.065e-07 0 3.224e-08 0"/>
        <joint name="rfj0" axis="0 0 1" range="-0.47 0.47"/>
        <body name="rf_proximal" pos="0 0 0.0164">
          <inertial mass="0.027276" pos="0 -9e-05 0.027"
                    fullinertia="1.186e-05 1.128e-05 2.266e-06 0 0 0"/>
          <joint name="rfj1" axis="0 1 0" range="-0.196 1.61"/>
          <geom fromto="0 0 -0.006 0 0 0.054"/>
          <body name="rf_medial" pos="0 0 0.054">
            <inertial mass="0.018464" pos="-0.00019 -8e-05 0.02259"
                      fullinertia="4.285e-06 3.636e-06 1.676e-06 0 -7.275e-08 -1.135e-09"/>
            <joint name="rfj2" axis="0 1 0" range="-0.174 1.709"/>
            <geom fromto="0 0 0 0 0 0.0384"/>
            <body name="rf_distal" pos="0 0 0.0384">
              <inertial mass="0.0075123" pos="-0.00052 0 0.00725"
                        fullinertia="7.824e-07 3.778e-07 7.421e-07 0 -2.751e-08 0"/>
              <joint name="rfj3" axis="0 1 0" range="-0.227 1.618"/>
              <body name="rf_tip">
                <inertial mass="0.0068445" pos="0 0 0.0254"
                          fullinertia="4.558e-07 4.558e-07 4.496e-07 0 0 0"/>
                <geom name="rf_tip" class="tip" fromto="0 0 0 0 0 0.029"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="th_base" pos="-0.0182 0.019333 -0.045987" quat="0.477714 -0.521334 -0.521334 -0.477714">
        <inertial mass="0.038258" pos="-0.01792 0.00802 0.01231"
                  fullinertia="9.166e-06 1.064e-05 7.217e-06 -1.808e-08 6.862e-09 6.186e-07"/>
        <joint name="thj0" axis="-1 0 0" range="0.263 1.396"/>
        <geom type="box" contype="0" size="0.0179 0.017 0.02275" pos="-0.0179 0.009 0.0145"/>
        <body name="th_proximal" pos="-0.027 0.005 0.0399">
          <inertial mass="0.0072193" pos="-0.00078 -1e-05 0.0081"
                    fullinertia="7.46e-07 3.539e-07 7.052e-07 0 3.227e-08 0"/>
          <joint name="thj1" axis="0 0 1" range="-0.105 1.163"/>
          <body name="th_medial" pos="0 0 0.0177">
            <inertial mass="0.022496" pos="-0.00016 2e-05 0.02111"
                      fullinertia="7.526e-06 6.583e-06 2.143e-06 0 9.655e-08 0"/>
            <joint name="thj2" axis="0 1 0" range="-0.189 1.644"/>
            <geom fromto="0 0 -0.008 0 0 0.0514"/>
            <body name="th_distal" pos="0 0 0.0514">
              <inertial mass="0.016334" pos="0 0 0.01308"
                        fullinertia="2.914e-06 2.59e-06 1.357e-06 0 0 4.8e-09"/>
              <joint name="thj3" axis="0 1 0" range="-0.162 1.719"/>
              <body name="th_tip">
                <inertial mass="0.0068445" pos="0 0 0.041"
                          fullinertia="4.558e-07 4.558e-07 4.496e-07 0 0 0"/>
                <geom name="th_tip" class="tip" fromto="0 0 0 0 0 0.043"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>

    <body name="cube" pos="0.005 -0.015 0.062">
      <freejoint name="cube"/>
      <geom name="cube" type="box" size="0.03 0.03 0.03" density="400" contype="0" friction="0.8"
            rgba="0.1 0.1 0.1 1"/>
      <geom class="face" size="0.001 0.026 0.026" pos="0.03 0 0" rgba="0.9 0.15 0.1 1"/>
      <geom class="face" size="0.001 0.026 0.026" pos="-0.03 0 0" rgba="1 0.55 0 1"/>
      <geom class="face" size="0.026 0.001 0.026" pos="0 0.03 0" rgba="0.1 0.7 0.2 1"/>
      <geom class="face" size="0.026 0.001 0.026" pos="0 -0.03 0" rgba="0.1 0.3 0.9 1"/>
      <geom class="face" size="0.026 0.026 0.001" pos="0 0 0.03" rgba="1 1 1 1"/>
      <geom class="face" size="0.026 0.026 0.001" pos="0 0 -0.03" rgba="1 0.9 0.1 1"/>
    </body>
    <body name="goal" mocap="true" pos="0.15 0 0.06">
      <geom class="face" size="0.03 0.03 0.03" rgba="0.1 0.1 0.1 1"/>
      <geom class="face" size="0.001 0.026 0.026" pos="0.03 0 0" rgba="0.9 0.15 0.1 1"/>
      <geom class="face" size="0.001 0.026 0.026" pos="-0.03 0 0" rgba="1 0.55 0 1"/>
      <geom class="face" size="0.026 0.001 0.026" pos="0 0.03 0" rgba="0.1 0.7 0.2 1"/>
      <geom class="face" size="0.026 0.001 0.026" pos="0 -0.03 0" rgba="0.1 0.3 0.9 1"/>
      <geom class="face" size="0.026 0.026 0.001" pos="0 0 0.03" rgba="1 1 1 1"/>
      <geom class="face" size="0.026 0.026 0.001" pos="0 0 -0.03" rgba="1 0.9 0.1 1"/>
    </body>
  </worldbody>

  <actuator>
    <position name="ffj0" class="hand" joint="ffj0"/>
    <position name="ffj1" class="hand" joint="ffj1"/>
    <position name="ffj2" class="hand" joint="ffj2"/>
    <position name="ffj3" class="hand" joint="ffj3"/>
    <position name="mfj0" class="hand" joint="mfj0"/>
    <position name="mfj1" class="hand" joint="mfj1"/>
    <position name="mfj2" class="hand" joint="mfj2"/>
    <position name="mfj3" class="hand" joint="mfj3"/>
    <position name="rfj0" class="hand" joint="rfj0"/>
    <position name="rfj1" class="hand" joint="rfj1"/>
    <position name="rfj2" class="hand" joint="rfj2"/>
    <position name="rfj3" class="hand" joint="rfj3"/>
    <position name="thj0" class="hand" joint="thj0"/>
    <position name="thj1" class="hand" joint="thj1"/>
    <position name="thj2" class="hand" joint="thj2"/>
    <position name="thj3" class="hand" joint="thj3"/>
  </actuator>

  <keyframe>
    <key name="cupped"
         qpos="0 0.5 0.6 0.6  0 0.4 0.6 0.6  0 0.5 0.6 0.6  0.7 0.5 0.6 0.6  0.005 -0.015 0.062  1 0 0 0"
         ctrl="0 0.5 0.6 0.6  0 0.4 0.6 0.6  0 0.5 0.6 0.6  0.7 0.5 0.6 0.6"/>
  </keyframe>
</mujoco>
